"""A saved model in another language: `eout export`."""
