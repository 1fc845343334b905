"""quell-tiff on OME files that were renamed, copied or joined. Each output is checked against OME's schema."""

import importlib.metadata
from xml.etree import ElementTree

import numpy as np
import tifffile
from lxml import etree
from support import noisy, same
from tiffs import TiffTest

import quell

ROOT = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {}>{}</OME>'
IMAGE = """<Image ID="Image:{0}" Name="Zelle ä"><Pixels ID="Pixels:{0}" DimensionOrder="XYZTC" Type="uint16" SizeX="48"
SizeY="40" SizeZ="1" SizeT="5" SizeC="{1}" PhysicalSizeX="0.5" PhysicalSizeXUnit="µm">{2}</Pixels></Image>"""
PLANES = '<TiffData FirstC="{0}" IFD="0" PlaneCount="5"><UUID FileName="{1}.ome.tif">urn:uuid:{1}</UUID></TiffData>'


def load_schema():
    """ome-types has a copy. It imports XML's own schema from the web, for an attribute that it does not use."""
    schema = etree.parse(importlib.metadata.distribution("ome-types").locate_file("ome_types/ome-2016-06.xsd"))
    etree.strip_elements(schema, "{*}import")
    return etree.XMLSchema(schema)


SCHEMA = load_schema()


class Ome(TiffTest):
    def write(self, name, frames, images, own="", encoding="utf-8"):
        text = ROOT.format(own and f'UUID="urn:uuid:{own}"', images).encode(encoding)
        tifffile.imwrite(self.folder / f"{name}.ome.tif", frames, description=text, metadata=None)
        return self.folder / f"{name}.ome.tif"

    def valid(self, *inputs, options=()):
        """The output's samples, and its first Pixels element."""
        tiff = self.denoised(*options, inputs=inputs)
        SCHEMA.assertValid(etree.fromstring(tiff.ome_metadata.encode()))
        self.root = ElementTree.fromstring(tiff.ome_metadata)
        return tiff.asarray(), self.root.find(".//{*}Pixels")

    def test_a_file_that_was_renamed_or_copied_and_edited_gives_its_own_pixels(self):
        stack, image = noisy(5, 40, 48), IMAGE.format(0, 1, PLANES.format(0, "a"))
        for own in "", "a", "edited":
            copy = self.write("copy", stack + 500, image, own)
            same(self.valid(copy)[0], quell.denoise(stack + 500))
            self.write("a", stack, image, own)

    def test_one_file_of_several_must_say_which_it_is(self):
        stack, image = noisy(2, 5, 40, 48), IMAGE.format(0, 2, PLANES.format(0, "a") + PLANES.format(1, "b"))
        original = self.write("a", stack[0] + 500, image, "a")
        self.write("b", stack[1], image, "b")
        copy = self.write("copy", stack[0], image, "a")
        same(self.valid(copy)[0], quell.denoise(stack, axes="CTYX"))
        self.remove_output()
        self.assert_refused("two versions", inputs=[original, copy])
        self.assert_refused("does not say which", inputs=[self.write("copy", stack[0], image)])

    def test_a_position_whose_fellows_were_left_behind(self):
        stack = noisy(5, 40, 48)
        images = IMAGE.format(0, 1, PLANES.format(0, "a")) + IMAGE.format(1, 1, PLANES.format(0, "b"))
        same(self.valid(self.write("b", stack, images))[0], quell.denoise(stack))

    def test_text_from_windows_is_kept(self):
        _, pixels = self.valid(self.write("a", noisy(5, 40, 48), IMAGE.format(0, 1, "<TiffData/>"), encoding="latin-1"))
        self.assertEqual((pixels.get("PhysicalSizeXUnit"), self.root[0].get("Name")), ("µm", "Zelle ä"))

    def part(self, name, frames, axes, **metadata):
        metadata = {"axes": axes, "PhysicalSizeX": 0.25, "PhysicalSizeXUnit": "µm", **metadata}
        tifffile.imwrite(self.folder / name, frames, ome=True, photometric="minisblack", metadata=metadata)
        return self.folder / name

    def test_files_that_are_joined_in_time_keep_calibration_channels_and_times(self):
        stack = noisy(5, 2, 40, 48)
        parts = [
            self.part(
                f"{minute}.tif",
                frames,
                "TCYX",
                AcquisitionDate=f"2020-01-01T10:0{minute}:00",
                Channel={"Name": ["GFP", "Cy5"]},
                Plane={"DeltaT": list(range(2 * len(frames)))},
            )
            for minute, frames in enumerate([stack[:3], stack[3:]])
        ]
        result, pixels = self.valid(*parts)
        same(result, quell.denoise(stack, axes="TCYX"))
        self.assertEqual([pixels.get(key) for key in ("PhysicalSizeX", "PhysicalSizeXUnit")], ["0.25", "µm"])
        self.assertEqual([channel.get("Name") for channel in pixels.iterfind("{*}Channel")], ["GFP", "Cy5"])
        planes = [(int(plane.get("TheT")), float(plane.get("DeltaT"))) for plane in pixels.iterfind("{*}Plane")]
        self.assertEqual(planes[4:8], [(2, 4), (2, 5), (3, 60), (3, 61)])
        self.remove_output()
        self.assert_refused("another pixel size", inputs=[parts[0], self.part("2.tif", stack, "TCYX", PhysicalSizeX=1)])

    def test_a_folder_with_a_file_for_each_plane(self):
        stack = noisy(3, 2, 40, 48)
        for time, channel in np.ndindex(3, 2):
            self.part(f"t{time}_c{channel}.tif", stack[time, channel], "YX", Channel={"Name": ["GFP", "Cy5"][channel]})
        result, pixels = self.valid(self.folder)
        same(result, quell.denoise(stack, axes="TCYX"))
        self.assertEqual([channel.get("Name") for channel in pixels.iterfind("{*}Channel")], ["GFP", "Cy5"])

    def test_channels_that_took_turns_become_channels(self):
        stack = noisy(3, 2, 40, 48)
        result, pixels = self.valid(self.part("a.tif", stack.reshape(6, 40, 48), "TYX"), options=["--channels", "2"])
        same(result, quell.denoise(stack, axes="TCYX"))
        self.assertEqual([pixels.get(key) for key in ("SizeT", "SizeC", "PhysicalSizeX")], ["3", "2", "0.25"])
