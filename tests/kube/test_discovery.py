from dataclasses import astuple

from gherkube.kube.client import ApiError
from gherkube.kube.discovery import Discovery


class OldGateway:
    """Drops the Accept header, so that the server answers in the format before aggregation."""

    def __init__(self, client):
        self._client = client

    def request(self, method, path, **_):
        if path == "/apis/batch/v1":
            raise ApiError(503, "the APIService is down")
        return self._client.request(method, path)


def test_the_older_format_gives_the_same_kinds(cluster):
    def built_in(client):
        kinds = Discovery(client).all_kinds()
        return {(*astuple(k)[:-1], frozenset(k.verbs)) for k in kinds if k.is_built_in}

    expected = {kind for kind in built_in(cluster.client) if kind[0] != "batch"}
    assert built_in(OldGateway(cluster.client)) == expected
    assert Discovery(OldGateway(cluster.client)).resolve("hpa").version == "v2"
