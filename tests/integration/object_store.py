"""SeaweedFS as an S3 server on loopback, which checks signatures."""

import json
import shutil
import subprocess

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from harness import ROOT, free_port

KEY, SECRET = "cubit-test-key", "cubit-test-secret"


def weed():
    folder = ROOT / ".deps/seaweedfs"
    if program := shutil.which("weed") or shutil.which(folder / "bin/weed"):
        return program
    if not shutil.which("micromamba"):
        pytest.skip("It takes SeaweedFS's `weed`, or micromamba to install it.")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "seaweedfs"], check=True
    )
    return folder / "bin/weed"


class ObjectStore:
    """It has the bucket `lake`. `env` is what cubit needs to use it."""

    def __init__(self, folder, children):
        (folder / "weed").mkdir()
        identity = {
            "name": "test",
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "weed.json").write_text(json.dumps({"identities": [identity]}))
        port = free_port()
        options = [
            f"-{part}.port{kind}={free_port()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        options += [
            f"-s3.port={port}",
            f"-s3.port.grpc={free_port()}",
            "-s3.port.iceberg=0",
            f"-s3.config={folder / 'weed.json'}",
        ]
        options += [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            f"-dir={folder / 'weed'}",
            "-master.volumeSizeLimitMB=256",
        ]
        self.child = children.start([weed(), "server", "-s3", *options], cwd=folder)
        url = f"http://127.0.0.1:{port}"
        self.env = {"AWS_ENDPOINT_URL": url, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        self.client = boto3.client(
            "s3",
            endpoint_url=url,
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
            config=Config(retries={"max_attempts": 0}, defaults_mode="legacy"),
        )
        self.child.wait_for(self.try_to_make_bucket, "making a bucket")
        self.put("first", b"The first object takes long.")

    def try_to_make_bucket(self):
        try:
            return self.client.create_bucket(Bucket="lake")
        except (BotoCoreError, ClientError):
            return None

    def put(self, key, body):
        self.client.put_object(Bucket="lake", Key=key, Body=body)

    def keys(self, prefix):
        return [
            one["Key"]
            for one in self.client.list_objects_v2(Bucket="lake", Prefix=prefix).get("Contents", [])
        ]
