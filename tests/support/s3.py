"""MinIO on loopback, with a login that may use only one prefix of one bucket."""

import json
import os
from contextlib import suppress

import botocore.exceptions
import botocore.session

from tests.support.programs import program
from tests.support.receivers import Server
from tests.support.waiting import free_port, wait_for

PREFIX = "s3://shared/streamd"

_ROOT = "root-for-tests"
_POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
            "Resource": "arn:aws:s3:::shared/streamd/*",
        },
        {
            "Effect": "Allow",
            "Action": "s3:ListBucket",
            "Resource": "arn:aws:s3:::shared",
            "Condition": {"StringLike": {"s3:prefix": "streamd/*"}},
        },
    ],
}


class Minio(Server):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"ROOT_USER": _ROOT, "ROOT_PASSWORD": _ROOT, "BROWSER": "off", "UPDATE": "off"}
        super().__init__(
            folder,
            program("minio", on_conda_forge=True, package="minio-server"),
            *("server", "objects", "--address", f"127.0.0.1:{self.port}"),
            env={"HOME": str(folder)} | {f"MINIO_{name}": each for name, each in settings.items()},
        )

    def variables(self):
        """Makes the bucket. With these, a client reaches it and looks for no other login."""

        def make_bucket():
            with suppress(botocore.exceptions.ClientError):  # It listens before it is ready.
                return self._as_root("s3").create_bucket(Bucket="shared")

        wait_for(make_bucket)
        login = self._as_root("sts").assume_role(
            RoleArn="arn:minio:iam:::role/none", RoleSessionName="test", Policy=json.dumps(_POLICY)
        )["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": login["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": login["SecretAccessKey"],
            "AWS_SESSION_TOKEN": login["SessionToken"],
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def _as_root(self, service):
        session = botocore.session.Session()
        session.set_config_variable("config_file", os.devnull)
        session.set_credentials(_ROOT, _ROOT)
        return session.create_client(service, "us-east-1", endpoint_url=self.url)
