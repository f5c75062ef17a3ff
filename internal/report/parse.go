package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Limits of another exporter's answer.
const (
	maxAnswerBytes = 4 << 20
	maxTextRunes   = 2000
)

// ParseHost reads another exporter's report, of any version. All of its text is
// made printable, and a status that this version does not know becomes unknown.
func ParseHost(answer []byte) (*Host, error) {
	if len(answer) > maxAnswerBytes {
		return nil, fmt.Errorf("the answer is larger than the limit of %d bytes", maxAnswerBytes)
	}
	host := &Host{}
	if err := json.Unmarshal(answer, host); err != nil {
		return nil, fmt.Errorf("the answer is not an ib_exporter status: %w", err)
	}
	if host.Node == "" || host.Status == "" {
		return nil, errors.New("the answer is not an ib_exporter status: it lacks node or status")
	}
	makePrintable(reflect.ValueOf(host).Elem())
	if host.Status.ExitCode() == problem.LevelUnknown.ExitCode() {
		host.Status = problem.LevelUnknown
	}
	if host.Peers == nil && len(host.Paths)+len(host.Recent) > 0 {
		host.doubt("Its exporter lists probes but no verdict on them, so its paths could not be judged. Upgrade it.")
	}
	return host, nil
}

// makePrintable makes every string in a value printable. It uses reflection, so that no new field can be forgotten.
func makePrintable(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(harmless(value.String()))
	case reflect.Pointer:
		if !value.IsNil() {
			makePrintable(value.Elem())
		}
	case reflect.Slice:
		for i := range value.Len() {
			makePrintable(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				makePrintable(value.Field(i))
			}
		}
	default:
	}
}

func harmless(foreign string) string {
	return text.Printable(fmt.Sprintf("%.*s", maxTextRunes, foreign))
}
