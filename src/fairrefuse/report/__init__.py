"""Views of an Assessment: the page, its sentences, tables and charts. Nothing is computed here."""
