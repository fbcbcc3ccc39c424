"""HTML, with as much CSS as it takes to find hidden text."""
