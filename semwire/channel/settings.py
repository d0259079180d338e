"""What a user can ask of the channel."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from semwire.link.events import MAX_QUANTIZE_BITS


class ChannelSettings(BaseModel):
    """The channel's impairments. A field left out means no such impairment."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    snr_db: float | None = Field(default=None, ge=-100, le=200, description="Null is no noise.")
    fading: Literal["none", "rayleigh"] = "none"
    coherence: int = Field(
        default=1, ge=1, le=2**20, description="Complex symbols that share a fade."
    )
    loss: float = Field(default=0, ge=0, le=1, description="The share of frames that are dropped.")
    burst_length: float | None = Field(
        default=None,
        ge=1,
        le=2**20,
        description="Mean frames in a run of losses. Null is independent loss.",
    )
    quantize_bits: int | None = Field(default=None, ge=1, le=MAX_QUANTIZE_BITS)
    seed: int | None = Field(default=None, ge=0, lt=2**63, description="Null is fresh randomness.")
