"""The pictures of learning theory, drawn with matplotlib."""
