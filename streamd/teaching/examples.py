"""Pictures that a query can name, as `like:ID`."""

import hashlib
from datetime import UTC, datetime

from streamd.errors import InvalidError, NotFoundError
from streamd.query.teaching_data import TeachingData
from streamd.records.registered import Registered
from streamd.records.teaching import MOST_EXAMPLES, Example
from streamd.registry.dependents import check_example_unused
from streamd.store.catalog import Catalog
from streamd.teaching.example_images import ExampleImages
from streamd.teaching.picture_source import PictureSources, Source

_ID_DIGITS = 10


class Examples:
    def __init__(self, catalog: Catalog, sources: PictureSources, images: ExampleImages) -> None:
        self._catalog, self._sources, self._images = catalog, sources, images

    async def add(self, source: Source) -> Example:
        """The same picture always gets the same id."""
        picture = await self._sources.picture(source)
        example_id = hashlib.sha256(picture.jpeg).hexdigest()[:_ID_DIGITS]
        example = Example(id=example_id, added_at=datetime.now(UTC), stream=picture.stream)
        if len((await self._catalog.read()).examples.keys() - {example_id}) >= MOST_EXAMPLES:
            raise InvalidError(
                f"the limit of {MOST_EXAMPLES:,} examples is reached: remove some first"
            )
        await self._images.add(example_id, picture.jpeg, picture.encoding)
        await self._catalog.edit(lambda draft: draft.examples.update({example_id: example}))
        return example

    async def picture(self, picture_id: str) -> bytes:
        """Of an example or an answer, as JPEG."""
        registered = await self._catalog.read()
        is_known = picture_id in registered.examples or picture_id in registered.answers
        if is_known and (jpeg := await self._images.picture(picture_id)):
            return jpeg
        raise _unknown(picture_id)

    async def remove(self, example_id: str) -> None:
        def apply(draft: Registered) -> None:
            if example_id not in draft.examples:
                raise _unknown(example_id)
            check_example_unused(TeachingData.registered(draft), example_id)
            del draft.examples[example_id]

        await self._catalog.edit(apply)
        await self._images.remove([example_id])


def _unknown(example_id: str) -> NotFoundError:
    return NotFoundError(f"there is no example {example_id!r}")
