"""From a raw table to a certified model: `eout fit`."""
