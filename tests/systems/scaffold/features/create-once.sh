# One request and no retry, which `applying this is rejected` would make.
kubectl create --raw "$1" --filename "$2" 2>&1 || true
