package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Bounds on single values.
const (
	maxValueBytes = 4096
	maxLabelBytes = 128
	maxGbps       = 100_000
)

// scalar makes a setter from a parser of one value's text.
func scalar[T any](target *T, parse func(text string) (T, error)) setter {
	return func(node *yaml.Node) (err error) {
		switch {
		case node.Kind != yaml.ScalarNode:
			return errors.New(`want a single value; put it in quotes if it starts with "[" or "{"`)
		case isNull(node) || node.Value == "":
			return errors.New("has no value")
		case len(node.Value) > maxValueBytes:
			return fmt.Errorf("longer than the limit of %d bytes", maxValueBytes)
		}
		*target, err = parse(node.Value)
		return err
	}
}

func gigabits(target *float64, scale float64) setter {
	return scalar(target, func(number string) (float64, error) {
		gbps, err := strconv.ParseFloat(number, 64)
		if err != nil || !(gbps > 0 && gbps <= maxGbps) {
			return 0, fmt.Errorf("want a number of Gb/s above 0 and up to %d, such as 400, not %q", maxGbps, number)
		}
		return gbps * scale, nil
	})
}

func ratio(target *float64) setter {
	return scalar(target, func(number string) (float64, error) {
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || !(value > 0 && value < 1) {
			return 0, fmt.Errorf("want errors per bit, such as 1e-13, not %q", number)
		}
		return value, nil
	})
}

func count(target *int) setter {
	return scalar(target, func(number string) (int, error) {
		value, err := strconv.Atoi(number)
		if err != nil || value < 1 {
			return 0, fmt.Errorf("want a whole number of 1 or more, not %q", number)
		}
		return value, nil
	})
}

func duration(target *time.Duration) setter {
	return scalar(target, func(span string) (time.Duration, error) {
		value, err := time.ParseDuration(strings.ReplaceAll(span, " ", ""))
		if err != nil || value <= 0 {
			return 0, fmt.Errorf("want a time above 0 with its unit, such as 10us, not %q", span)
		}
		return value, nil
	})
}

func label(target *string) setter {
	return scalar(target, func(name string) (string, error) {
		if len(name) > maxLabelBytes || text.Printable(name) != name {
			return "", fmt.Errorf("want up to %d bytes of printable text", maxLabelBytes)
		}
		return name, nil
	})
}

func word[T ~string](target *T, choices []T) setter {
	return scalar(target, func(given string) (T, error) {
		if choice := T(strings.ToLower(given)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("want one of %v, not %q", choices, given)
	})
}

func boolean(target *bool) setter {
	return scalar(target, func(given string) (bool, error) {
		switch strings.ToLower(given) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, fmt.Errorf("want true or false, not %q", given)
	})
}

// problems takes a list, or one name.
func problems(target *[]problem.Kind) setter {
	return func(node *yaml.Node) error {
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		if len(items) > maxKeys {
			return fmt.Errorf("more than the limit of %d names", maxKeys)
		}
		*target = make([]problem.Kind, len(items))
		for i, item := range items {
			if err := word(&(*target)[i], problem.Kinds())(followAlias(item)); err != nil {
				return err
			}
		}
		return nil
	}
}
