# @package model
screen: 10
hidden: 6
space: {screen: null, hidden: null}
