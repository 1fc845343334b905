import re

from support import ROOT, FolderTest, python


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


class Examples(FolderTest):
    def run_examples(self, page):
        """As one program, in an empty folder."""
        script = self.folder / "examples.py"
        script.write_text("\n".join(["import os, sys; os.chdir(sys.path[0])", *examples(page)]))
        done = python(script)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_python_page(self):
        self.assertTrue(examples("python.md"))
        self.run_examples("python.md")

    def test_the_microscopy_guide(self):
        self.run_examples("microscopy.md")
