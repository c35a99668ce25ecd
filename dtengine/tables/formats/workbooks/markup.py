"""Walking the XML parts of a zip archive without holding them."""

import zipfile
from xml.parsers import expat

Attributes = dict[str, str]
Part = str | zipfile.ZipInfo


def parser() -> expat.XMLParserType:
    made = expat.ParserCreate()
    made.buffer_text = True
    return made


def feed(walker: expat.XMLParserType, archive: zipfile.ZipFile, part: Part) -> None:
    with archive.open(part) as stream:
        while block := stream.read(2**20):
            walker.Parse(block, False)
    walker.Parse(b"", True)


def elements(archive: zipfile.ZipFile, part: Part, wanted: str) -> list[Attributes]:
    """The attributes of each element with this name, all without their prefixes."""
    found, walker = [], parser()

    def start(tag: str, attributes: Attributes) -> None:
        if local(tag) == wanted:
            found.append({local(name): value for name, value in attributes.items()})

    walker.StartElementHandler = start
    feed(walker, archive, part)
    return found


def local(name: str) -> str:
    return name.rpartition(":")[2]
