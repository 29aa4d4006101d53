"""The names by which recordings and pictures are found. They are then read by their content."""

_AUDIO = (
    "3ga aac ac3 adts aif aifc aiff amr awb bwf caf eac3 ec3 flac m4a m4b m4r mka mp2 mp3 mpga "
    "oga opus qta rf64 spx w64 wav wave weba wma"
)
_VIDEO = (
    "3g2 3gp 3gpp asf avi divx f4v flv m2t m2ts m4v mkv mov mp4 mpe mpeg mpg mts ogg ogv qt ts "
    "vob webm wmv"
)
_STILLS = "avif bmp heic heif hif jfif jpe jpeg jpg mpo pjp pjpeg png tif tiff webp"
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _AUDIO.split())
STILL_SUFFIXES = frozenset(f".{suffix}" for suffix in _STILLS.split())
MEDIA_SUFFIXES = AUDIO_SUFFIXES | STILL_SUFFIXES | {f".{suffix}" for suffix in _VIDEO.split()}
