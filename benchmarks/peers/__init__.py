"""guided beside the other engines that run a GGUF file under a JSON schema."""
