"""What each kind of token may do."""

from typing import Annotated, Any, Literal, get_args

from fastapi import Depends
from fastapi.requests import HTTPConnection

from streamd.errors import ForbiddenError

RoleName = Literal["view", "rules", "admin"]
"""Each may do all that those before it may."""


def require(role: RoleName, needed: RoleName, action: str = "this") -> None:
    order = get_args(RoleName)
    if order.index(role) < order.index(needed):
        raise ForbiddenError(f"{action} needs a token with the role '{needed}', not '{role}'")


async def _role(connection: HTTPConnection) -> RoleName:
    role: RoleName = connection.scope.get("role", "admin")
    return role


Role = Annotated[RoleName, Depends(_role)]


def needs(needed: RoleName) -> Any:
    async def check(role: Role) -> None:
        require(role, needed)

    return Depends(check)
