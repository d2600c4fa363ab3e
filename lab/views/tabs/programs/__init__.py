"""The Programs tab."""
