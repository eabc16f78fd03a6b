"""What reading and writing a workbook cost."""
