"""What the streams showed in the past."""

from fastapi import APIRouter, Response

from streamd.server.services import Given

router = APIRouter(tags=["history"])


@router.get("/history/scenes/{scene}/thumbnail", response_class=Response)
async def thumbnail(services: Given, scene: str) -> Response:
    """The picture that stands for a scene, as JPEG. 204 if it has none, or is gone."""
    jpeg = await services.history.thumbnail(scene)
    return Response(jpeg, media_type="image/jpeg") if jpeg else Response(status_code=204)
