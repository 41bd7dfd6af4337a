"""The Agreement page's sections. Align and Monitor show some of them too."""
