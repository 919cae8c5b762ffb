trap 'exit 0' TERM
echo "edition one started"
sleep infinity &
wait
