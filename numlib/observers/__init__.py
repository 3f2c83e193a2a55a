"""The observers of the chapters on comparison, whose results ship as tables."""
