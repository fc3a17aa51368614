"""A model as an ONNX graph in double precision, from the user's columns to its decisions."""
