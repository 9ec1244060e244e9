import subprocess

import pytest

import tenure
from tenure._connection.security import Security
from tenure.fence import Token


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": None}, "period"),
        ({"lock": Token("a", "12")}, "token"),
        ({"lock": "a"}, "token"),
        ({"due_at": 5}, "due_at"),
        ({"peek": "no"}, "peek"),
    ],
)
def test_a_bad_argument_of_once_per_is_raised_at_once(client, options, message):
    with pytest.raises(tenure.InvalidArgumentError, match=message):
        client.once_per("a", **{"period": 60, **options})


def test_a_request_that_is_too_large_is_no_outage(client):
    with pytest.raises(tenure.LimitExceededError):
        client.job("j", max_attempts=1).trigger(items=["x" * 60_000] * 100)


@pytest.mark.parametrize("tls", [tenure.Tls(server_name=5), tenure.Tls(ca_file=5), tenure.Tls(ca_file="/dev/null")])
def test_bad_tls_options_are_refused(tls):
    with pytest.raises(tenure.InvalidArgumentError):
        tenure.Client(tls=tls)


def test_pem_files_may_be_joined_with_no_newline(tmp_path):
    for name in "ab":
        make = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    parts, joined = [(tmp_path / f"{name}.pem").read_bytes().strip() for name in "ab"], tmp_path / "joined.pem"
    joined.write_bytes(b"".join(parts))
    loaded = Security(tenure.Tls(joined, joined, tmp_path / "a.key")).credentials()
    assert loaded.ca == loaded.cert == b"\n".join(parts)
