"""The file handling of `quell-tiff` and of `samples/denoise-tiff`. It is no part of the package's interface.

The output is a copy of the input, page by page and tag by tag, with new samples. tifffile decodes the input and tells
its axes; the output's tags are written here, as a writer that interprets them would refuse or alter some.
"""
