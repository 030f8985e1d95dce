"""The one error that is the user's to fix."""


class InputError(ValueError):
    """A file or a setting cannot be used. The message is written for the user.

    `setting` names the field of `Settings` that settles the matter, where one does.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
