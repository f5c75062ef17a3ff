package main

type statusPage struct{}

func (statusPage) attach(*exporter) error { return nil }
