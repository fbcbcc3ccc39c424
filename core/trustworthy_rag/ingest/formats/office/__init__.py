"""DOCX, PPTX, XLSX and ODT."""
