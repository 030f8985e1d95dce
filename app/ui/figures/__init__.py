"""Plotly figures, as plain dictionaries: pure functions of a result.

A point's `customdata` says what a click on it does; `assets/js/charts.js` acts on it.
"""
