"""The names by which recordings and pictures are found. They are then read by their content."""

_AUDIO = "aac ac3 aif aiff amr caf flac m4a mka mp3 oga opus w64 wav wma"
_VIDEO = "3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ogg ogv ts webm wmv"
_STILLS = "bmp jpeg jpg png tif tiff webp"
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _AUDIO.split())
STILL_SUFFIXES = frozenset(f".{suffix}" for suffix in _STILLS.split())
MEDIA_SUFFIXES = AUDIO_SUFFIXES | STILL_SUFFIXES | {f".{suffix}" for suffix in _VIDEO.split()}
