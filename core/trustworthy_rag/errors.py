"""The errors a user can act on. Each message names the cause and the mend."""


class TrustworthyRagError(Exception):
    """Something went wrong that the user can mend."""


class InputError(TrustworthyRagError):
    """A file, a setting or an argument cannot be used."""


class ModelError(TrustworthyRagError):
    """A model could not be downloaded, loaded or reached, or its reply cannot be used."""
