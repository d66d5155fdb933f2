"""Each function draws one plot and returns it as an image for a template."""
