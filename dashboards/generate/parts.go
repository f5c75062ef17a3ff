package main

import "fmt"

// Tables name a part as the pages do: `part` is a port or a switch, `place` its card's slot, and `cabled_to` the far
// end of its cable.

// withPortName sets a label to such as "leaf-03 port 17", or to the name alone where there is no port. It leaves a
// series without the name as it is.
func withPortName(expression, label, name, port string) string {
	return fmt.Sprintf(`label_replace(label_join(%s, "at", " port ", %q, %q), %q, "$1", "at", "([^ ].*?)(?: port )?")`,
		expression, name, port, label)
}

// shortened cuts a managed switch's "MF0;leaf-03:MQM9700/U1" down to "leaf-03", as the fabric's drawing does.
func shortened(expression, label string) string {
	return fmt.Sprintf(`label_replace(%s, %q, "$1$2", %[2]q, "MF0;(.+):[^:/]+/U1(.*)")`, expression, label)
}

// withLastOf copies into a label the last of some others that a series has.
func withLastOf(expression, label string, sources ...string) string {
	for _, source := range sources {
		expression = fmt.Sprintf(`label_replace(%s, %q, "$1", %q, "(.+)")`, expression, label, source)
	}
	return expression
}

// withEnds names both ends of a swept cable, from the labels of ib_fabric_link_info.
func withEnds(expression string) string {
	near := shortened(withPortName(expression, "part", "name", "port"), "part")
	return shortened(withPortName(near, "cabled_to", "neighbor", "neighbor_port"), "cabled_to")
}

func ends() []string { return []string{"part", "cabled_to"} }

// farEnds has the label cabled_to for each host port whose far end is known. It prefers the words of an open incident,
// which have the faceplate's marking, then what the host reports, then what the rules add from a sweep, and last the
// switch alone.
func farEnds(matchers string) string {
	known := fmt.Sprintf(`label_join(ib_neighbor_faceplate_info{%s}, "neighbor_port", "", "port_name") or on (%s) `+
		"ib_neighbor_info{%[1]s} or on (%[2]s) port:ib_neighbor:info{%[1]s}", matchers, portKeys)
	named := withPortName(withLastOf(known, "name", "switch", "neighbor_guid", "neighbor"),
		"cabled_to", "name", "neighbor_port")
	return shortened(fmt.Sprintf(
		`ib_incident_page_info{cabled_to!="", %s} ^ 0 or on (%s) %s or on (%[2]s) `+
			`label_join(ib_port_switch_info{source!="neighbor", %[1]s}, "cabled_to", "", "switch")`,
		matchers, portKeys, named), "cabled_to")
}

func withCabledTo(expression, matchers string) string {
	return withIfKnown(expression, portKeys, "cabled_to", farEnds(matchers))
}

// placeOf is a table's query for the column `place`.
func placeOf(rows, matchers string) value {
	cards := fmt.Sprintf("ib_device_card_info{%s} and on (%s) (%s)", matchers, deviceKeys, rows)
	return value{query: with(rows, deviceKeys, "place", cards)}
}
