"""One function a figure, each from an `Analysis` to a `Chart`."""
