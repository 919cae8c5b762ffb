trap 'echo stopping; exit 0' TERM
echo "edition one started"
sleep infinity &
wait
