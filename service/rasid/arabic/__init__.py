"""Arabic text: letters, word lists, stems, roots and the one pass that measures a text."""
