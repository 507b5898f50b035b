"""What runs the model: the `Backend` protocol, llama.cpp, and a scripted stand-in for tests."""
