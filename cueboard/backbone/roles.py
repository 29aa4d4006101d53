"""Which model plays which role."""

import gc
import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack

from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.protocol import Backbone
from cueboard.backbone.served import ServedBackbone
from cueboard.backbone.transport import Transport
from cueboard.core.errors import OutageError, SetupError
from cueboard.core.hardware import Hardware, compute
from cueboard.core.hub import fetch
from cueboard.core.records import ModelUsed
from cueboard.core.roles import Role
from cueboard.core.settings import BackboneSettings, RoleSettings

log = logging.getLogger(__name__)

Backbones = Mapping[str, Backbone]
"""By role."""
Opened = dict[RoleSettings, Backbone]
_SERVER_CONCURRENCY = 8


async def open_backbones(
    roles: Sequence[Role],
    settings: BackboneSettings,
    hardware: Hardware,
    earlier: Mapping[str, ModelUsed],
    cleanup: AsyncExitStack,
    opened: Opened | None = None,
) -> tuple[Backbones, dict[str, ModelUsed]]:
    """Roles that name one model share it, also with those already `opened`.

    A resumed run keeps its `earlier` local models.
    """
    wishes = {role.name: _wish(role, settings, hardware) for role in roles}
    opened = {} if opened is None else opened
    # Servers first: they fail in a moment, and local models take long to load.
    for role, wish in sorted(wishes.items(), key=lambda item: item[1].server is None):
        if wish in opened:
            continue
        if wish.server:
            opened[wish] = await _connect(wish, settings, cleanup)
        else:
            opened[wish] = await compute(_load, wish.model, earlier.get(role), settings, hardware)
            cleanup.push_async_callback(opened[wish].close)
    backbones = {role: opened[wish] for role, wish in wishes.items()}
    for role in (one.name for one in roles if one.sees):
        if not backbones[role].sees:
            raise SetupError(
                f"{backbones[role].name} cannot see pictures, which the {role} role needs; "
                "give it as --text-model instead"
            )
    used: dict[str, ModelUsed] = {
        role: ModelUsed(name=backbone.name, revision=backbone.revision, server=wishes[role].server)
        for role, backbone in backbones.items()
    }
    return backbones, used


def _wish(role: Role, settings: BackboneSettings, hardware: Hardware) -> RoleSettings:
    own = settings.roles.get(role.name, RoleSettings())
    general = settings.model if role.sees else settings.text_model or settings.model
    server = None if own.server == "local" else own.server or settings.server
    key_variable = own.api_key_env
    if server == settings.server:  # the general model and key belong to the general server
        model, key_variable = own.model or general, key_variable or settings.api_key_env
    else:
        model = own.model
    if role.writes and not (model or server):
        model = defaults_for(hardware.free_gb).writer
    return RoleSettings(model=model, server=server, api_key_env=key_variable)


async def _connect(
    wish: RoleSettings, settings: BackboneSettings, cleanup: AsyncExitStack
) -> Backbone:
    assert wish.server
    transport = Transport(
        wish.server,
        key_variable=wish.api_key_env,
        concurrency=settings.concurrency or _SERVER_CONCURRENCY,
        timeout=settings.timeout,
        retries=settings.retries,
    )
    cleanup.push_async_callback(transport.close)
    try:
        backbone = await ServedBackbone.connect(transport, wish.model, settings.max_pixels)
    except OutageError as error:
        raise SetupError(f"{error}; check the server and try again") from None
    log.info("Using %s at %s", backbone.name, wish.server)
    return backbone


def _load(
    name: str | None, earlier: ModelUsed | None, settings: BackboneSettings, hardware: Hardware
) -> Backbone:
    if earlier:
        files = fetch(earlier.name, earlier.revision)
    else:
        files = fetch(name or defaults_for(hardware.free_gb).backbone)
    gc.collect()  # an earlier job's model may still hold gigabytes, through cycles alone
    log.info("Loading %s on %s in %s", files.name, hardware.device, hardware.precision)
    from cueboard.backbone.local import LocalBackbone  # slow to import, so only once it is needed

    return LocalBackbone(files, hardware, settings.max_pixels, settings.batch_size)
