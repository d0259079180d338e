"""The one prior that serves decoding and completion (HISR Eqs. 35-46)."""
