"""LlamaIndex: the files of its simple stores."""
