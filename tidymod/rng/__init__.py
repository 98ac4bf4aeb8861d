"""R's random stream and sampling algorithms."""
