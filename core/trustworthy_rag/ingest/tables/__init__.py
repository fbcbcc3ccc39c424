"""Tables, whatever file they came in: their header, their text columns, and a document for each row."""
