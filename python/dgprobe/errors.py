class Error(RuntimeError):
    """A run failed. The message is the program's own."""

    status = 1


class InputError(Error, ValueError):
    """The model, an input or a setting was refused before the long work."""

    status = 2


class ExportError(InputError):
    """PyTorch could not run or capture the model. The message has the cause and the line."""
