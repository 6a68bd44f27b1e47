"""From a file, stream or buffer to the containers in it. `reading` is the way in; each format has its own module."""
