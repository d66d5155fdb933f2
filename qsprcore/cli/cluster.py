"""``qspr cluster``: look at profiles, and start or check a cluster."""

from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(help="List, start and check clusters.", no_args_is_help=True)

Tls = Annotated[
    str | None,
    Option(help="The certificates' folder. Default: $QSPR_TLS, or one in your configuration."),
]


@app.command("list")
def list_profiles() -> None:
    """List the bundled profiles."""
    from qsprcore.engine.profiles import bundled_profiles, load_profile

    for name in bundled_profiles():
        typer.echo(f"{name:<12}{load_profile(name).description}")


@app.command()
def show(
    profile: Annotated[str, Argument(help="A profile's name or file.")],
    script: Annotated[bool, Option("--script", help="Print its batch scripts instead.")] = False,
) -> None:
    """Validate a profile and print it."""
    from qsprcore.engine.profiles import load_profile, profile_path

    path = profile_path(profile)
    loaded = load_profile(str(path))
    if script:
        from qsprcore.engine.batch import example_scripts

        typer.echo("\n".join(example_scripts(loaded)), nl=False)
    else:
        typer.echo(path.read_text(encoding="utf-8-sig"), nl=False)


@app.command()
def up(
    profile: Annotated[str, Argument(help="A local or a batch profile.")] = "local",
    workers: Annotated[int | None, Option(min=0, help="Slots; 0 for a scheduler alone.")] = None,
    host: Annotated[
        str | None, Option(help="The address to listen on. Default for local: loopback.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8786,
    tls: Tls = None,
    scheduler_file: Annotated[str | None, Option(help="Write the address to this file.")] = None,
    dashboard_port: Annotated[
        int | None,
        Option(min=1, max=65535, help="Serve Dask's pages on loopback. They have no password."),
    ] = None,
) -> None:
    """Run a scheduler and workers that many jobs share, until Ctrl-C or SIGTERM."""
    from qsprcore.engine.hosting import serve_cluster

    def ready(address: str) -> None:
        typer.echo(f"The cluster is up. Use it with --cluster {address}")

    serve_cluster(
        profile,
        workers,
        tls,
        ready,
        host=host,
        port=port,
        scheduler_file=scheduler_file,
        dashboard_port=dashboard_port,
    )


@app.command()
def worker(
    address: Annotated[str, Argument(help="The scheduler, as tls://HOST:PORT.")],
    workers: Annotated[int | None, Option(min=1, help="Slots. Default: the usable cores.")] = None,
    gpus: Annotated[int, Option(min=0, help="Be a GPU worker, with a slot for each device.")] = 0,
    tls: Tls = None,
    interface: Annotated[str | None, Option(help="The network interface to use.")] = None,
    scratch: Annotated[str | None, Option(help="A folder for temporary files.")] = None,
) -> None:
    """Add this machine to a running scheduler."""
    from qsprcore.engine.worker import serve_worker

    serve_worker(address, slots=workers, gpus=gpus, tls=tls, interface=interface, scratch=scratch)


@app.command()
def check(
    cluster: Annotated[str, Argument(help="A profile, an address or a scheduler file.")] = "local",
    read: Annotated[list[str] | None, Option(help="An input that workers must reach.")] = None,
    out: Annotated[str | None, Option(help="A folder or URL that workers must write to.")] = None,
) -> None:
    """Check that workers come, have the same versions, reach the files and run a task."""
    from qsprcore.engine.checks import check_cluster

    typer.echo(f"Ready: {check_cluster(cluster, read or [], out)}")


@app.command()
def certs(
    folder: Annotated[str | None, Argument(help="Default: where `up` looks for them.")] = None,
) -> None:
    """Make the certificates for a cluster's scheduler, workers and drivers."""
    from qsprcore.engine.tls import certificate_folder, write_certificates

    write_certificates(path := certificate_folder(folder))
    typer.echo(f"Wrote {path}. Whoever can read it can run code on the cluster.")
