"""Vision and language: a pool of examples, in which a cue goes with one class."""
