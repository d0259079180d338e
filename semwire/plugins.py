"""A researcher's own code and impairments, loaded from settings and never named by a request."""

from typing import Any

from pydantic import ImportString
from pydantic_settings import BaseSettings, SettingsConfigDict

from semwire.channel.impairment import Impairment
from semwire.errors import InvalidInputError
from semwire.link.codebook import Codebook, CustomCode
from semwire.link.transceiver import Transceiver


class Plugins(BaseSettings):
    """Classes given as `module:Class`, each built with no arguments."""

    model_config = SettingsConfigDict(env_prefix="SEMWIRE_", env_ignore_empty=True)

    codebook: ImportString[type[Any]] | None = None  # A Codebook or a Transceiver.
    impairment: ImportString[type[Any]] | None = None

    def custom_code(self) -> CustomCode | None:
        """What messages with the codebook "custom" are sent with."""
        code = self.codebook() if self.codebook else None
        if code is None or isinstance(code, Codebook | Transceiver):
            return code
        raise InvalidInputError(f"SEMWIRE_CODEBOOK: {self.codebook} is no Codebook or Transceiver")

    def impairments(self) -> list[Impairment]:
        stages = [self.impairment()] if self.impairment else []
        if all(isinstance(stage, Impairment) for stage in stages):
            return stages
        raise InvalidInputError(f"SEMWIRE_IMPAIRMENT: {self.impairment} has no `apply` method")
