"""Terminal input and output: draws screens as text or images, decodes keys, aligns tables."""
