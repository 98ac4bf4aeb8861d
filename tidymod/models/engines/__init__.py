"""The built-in `Engine` subclasses, which fit models and predict from them."""
