"""Write straight to the catalog, past the registry's checks."""


async def put(catalog, table, record):
    key = getattr(record, "name", None) or record.id
    await catalog.edit(lambda draft: getattr(draft, table).update({key: record}))


async def remove(catalog, table, name):
    await catalog.edit(lambda draft: getattr(draft, table).pop(name))
