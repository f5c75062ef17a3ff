package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// maxListLength bounds what a small answer can make its reader allocate.
const maxListLength = 4096

// List is a JSON array that is never null.
type List[T any] []T

// MarshalJSON writes no elements as [].
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// UnmarshalJSON refuses more than maxListLength elements.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, _ := decoder.Token(); token != nil && token != json.Delim('[') {
		return errors.New("want a list")
	}
	for *l = nil; decoder.More(); {
		if len(*l) == maxListLength {
			return fmt.Errorf("a list is longer than the limit of %d", maxListLength)
		}
		var element T
		if err := decoder.Decode(&element); err != nil {
			return err
		}
		*l = append(*l, element)
	}
	return nil
}
